/** Loops that call one another, each with a way round that comes before its call. */
public class Nested {
    static int total;

    static void level1(int[] flags) {
        int i = 0;
        while (i < flags.length) {
            if (flags[i++] == 0) continue;
            level2(flags);
        }
    }

    static void level2(int[] flags) {
        int i = 0;
        while (i < flags.length) {
            if (flags[i++] == 0) continue;
            level3(flags);
        }
    }

    static void level3(int[] flags) {
        int i = 0;
        while (i < flags.length) {
            if (flags[i++] == 0) continue;
            level4(flags);
        }
    }

    static void level4(int[] flags) {
        int i = 0;
        while (i < flags.length) {
            if (flags[i++] == 0) continue;
            level5(flags);
        }
    }

    static void level5(int[] flags) {
        int i = 0;
        while (i < flags.length) {
            if (flags[i++] == 0) continue;
            level6(flags);
        }
    }

    static void level6(int[] flags) {
        int i = 0;
        while (i < flags.length) {
            if (flags[i++] == 0) continue;
            level7(flags);
        }
    }

    static void level7(int[] flags) {
        int i = 0;
        while (i < flags.length) {
            if (flags[i++] == 0) continue;
            total++;
        }
    }

    public static void main(String[] arguments) {
        int[] flags = {0, 1};
        while (true) level1(flags);
    }
}
