public class Swap {
    static String word() {
        String word = "old";
        return word + " body"; // inside
    }

    public static void main(String[] arguments) {
        System.out.println(word());
        System.out.println(word());
    }
}
