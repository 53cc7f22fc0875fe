/** Prints its process id, and throws until it is ended. */
public class Throwing {
    public static void main(String[] args) throws Exception {
        System.out.println(ProcessHandle.current().pid());
        while (true) {
            try {
                throw new IllegalStateException();
            } catch (IllegalStateException e) {
                Thread.sleep(20);
            }
        }
    }
}
