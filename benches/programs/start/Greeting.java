/** The least that a program can do. */
public class Greeting {
    public static void main(String[] args) {
        System.out.println("Hello, world");
    }
}
