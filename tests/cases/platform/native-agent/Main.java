public class Main {
    static class Watched {
        static void call() {}
    }

    public static void main(String[] args) throws Exception {
        System.out.println("main");
        Watched.call();
        Thread worker = new Thread("worker");
        worker.start();
        worker.join();
        if (args.length > 0) System.exit(3);
    }
}
