/** Java and C print by turns. */
public class Voices {
    static native void inC();

    static void callback() {
        System.out.println("in the callback");
    }

    public static void main(String[] arguments) {
        System.loadLibrary("voices");
        System.out.println("first");
        inC();
        System.out.println("last in Java");
    }
}
