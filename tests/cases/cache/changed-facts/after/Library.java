class Subject { static int value(int i) { return i + 2; } }
class Sized { int first = 2; long a = -1, b = -1, c = -1, d = -1; }
class Root {}
class Middle extends Root {}
class Deep extends Middle {}
abstract class Concrete {}
interface Element {}
class Stray extends Root {}
class Declared { static Root field = new Deep(); }
class Locked { static synchronized boolean holdsLock() { return Thread.holdsLock(Locked.class); } }
class Parent { int value() { return 1; } }
class Child extends Parent { @Override int value() { return 2; } }
class Gone {}
class Vanishing extends Gone {}
class Moved { long a = -1; int b = -1, c = -1, value = 2; }
class Instance { static int value = 2; }
class Table { int a() { return -1; } int b() { return -1; } int value() { return 3; } int z() { return -1; } }
class TableUser extends Table { @Override int value() { return 4; } }
interface Slots { default int a() { return -1; } int value(); default int z() { return -1; } }
class SlotsA implements Slots { public int value() { return 3; } }
class SlotsB implements Slots { public int value() { return 4; } }
class Referred { static int other() { return -1; } static int value() { return 2; } }
class Mortal {
    static final java.util.concurrent.Semaphore FINALIZED = new java.util.concurrent.Semaphore(0);
    static boolean isFinalizable() { return true; }
    @Override protected void finalize() { FINALIZED.release(); }
}
class Pool { static int sum() { return 0; } }
