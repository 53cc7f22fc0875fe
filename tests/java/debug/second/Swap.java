public class Swap {
    static String word() {
        String word = "new".trim();
        return word + " one"; // inside
    }

    public static void main(String[] arguments) {
        System.out.println(word());
        System.out.println(word());
    }
}
