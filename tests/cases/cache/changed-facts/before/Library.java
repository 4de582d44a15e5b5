class Subject { static int value(int i) { return i + 1; } }
class Sized { int first = 1; }
class Root {}
class Deep extends Root {}
class Concrete {}
class Element {}
class Stray {}
class Declared { static Root field = new Root(); }
class Locked { static boolean holdsLock() { return Thread.holdsLock(Locked.class); } }
class Parent { int value() { return 1; } }
class Child extends Parent {}
class Vanishing {}
class Moved { int value = 1; }
class Instance { int value = 1; }
class Table { int value() { return 1; } }
class TableUser extends Table { @Override int value() { return 2; } }
interface Slots { int value(); }
class SlotsA implements Slots { public int value() { return 1; } }
class SlotsB implements Slots { public int value() { return 2; } }
class Referred { static int value() { return 1; } }
class Mortal { static final java.util.concurrent.Semaphore FINALIZED = new java.util.concurrent.Semaphore(0); static boolean isFinalizable() { return false; } }
class Pool { static int a = 1, b = 2; static int sum() { return a + b + Referred.value() + "text".length(); } }
