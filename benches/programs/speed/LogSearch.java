import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Picks a server's log apart with regular expressions. */
public class LogSearch {
    private static final Pattern REQUEST =
            Pattern.compile("^(\\w+) \\[(\\d\\d):\\d\\d\\] \"(GET|PUT|POST) ([^\"]+)\" (\\d{3})$");
    private static final Pattern ID = Pattern.compile("(?<=/)\\d+\\b");
    private static final Pattern IMAGE = Pattern.compile("(?i).*\\.(png|jpe?g)");

    static long search(String[] lines) {
        long checksum = 0;
        for (String line : lines) {
            Matcher request = REQUEST.matcher(line);
            if (request.matches()) {
                String route = ID.matcher(request.group(4)).replaceAll(":id");
                checksum = checksum * 31 + route.hashCode() + Integer.parseInt(request.group(5));
                checksum += IMAGE.matcher(route).matches() ? 1 : 0;
            }
        }
        return checksum;
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        String[] verbs = {"GET", "PUT", "POST", "HEAD"};
        String[] files = {"cover.PNG", "index.html", "photo.jpeg"};
        String[] lines = new String[400];
        for (int i = 0; i < lines.length; i++) {
            String path = "/albums/" + random.nextInt(100_000) + "/" + files[i % files.length];
            lines[i] = "user" + i + " [" + (10 + i % 14) + ":30] \"" + verbs[random.nextInt(4)]
                    + " " + path + "\" " + (200 + random.nextInt(300));
        }
        Harness.run(() -> search(lines));
    }
}
