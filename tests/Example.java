/** What `./dev run` runs when it is given nothing else. */
void main() {
    IO.println("Hello from " + System.getProperty("java.vm.name") + ", Java " + Runtime.version().feature() + ".");
    IO.println("The first squares: " + IntStream.rangeClosed(1, 8).map(n -> n * n).boxed().toList());
}
