/** Offers a debugger things of every kind, and depends on none of them afterwards. */
public class Sandbag {
    static long total;
    static String label = "label";
    int count;
    Object any;
    int[] numbers = {1, 2, 3};
    String[] words = {"one", "two"};

    public static void main(String[] args) {
        new Sandbag().sit(7, "word", new Thread("unstarted"), 0.5);
        System.gc();
        System.out.println("unhurt");
    }

    void sit(int number, String word, Object thing, double fraction) {
        Sandbag self = this;
        return; // sit
    }

    static int measure(String text) {
        return text.length();
    }

    int add(int more) {
        return count += more;
    }

    int first() {
        return numbers[0] + words[0].length();
    }
}
