public class Swap extends Thread {
    static String word() {
        return "moved";
    }
}
