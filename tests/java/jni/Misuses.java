/** Has C commit the misuse of JNI that its argument names. */
public class Misuses {
    static int shared;
    int count;
    String label;

    native CharSequence commit(String misuse);

    static int number() {
        return 1;
    }

    void take(CharSequence[] texts) {}

    public static void main(String[] arguments) {
        System.loadLibrary("misuses");
        new Misuses().commit(arguments[0]);
    }
}
