import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes a JSON document, and parses it into maps and lists. */
public class Json {
    private final String text;
    private int at;

    Json(String text) {
        this.text = text;
    }

    Object value() {
        return switch (text.charAt(at)) {
            case '{' -> object();
            case '[' -> array();
            case '"' -> string();
            default -> number();
        };
    }

    Map<String, Object> object() {
        Map<String, Object> members = new LinkedHashMap<>();
        while (text.charAt(at++) != '}') {
            String name = string();
            at++;
            members.put(name, value());
        }
        return members;
    }

    List<Object> array() {
        List<Object> items = new ArrayList<>();
        while (text.charAt(at++) != ']') {
            items.add(value());
        }
        return items;
    }

    String string() {
        StringBuilder out = new StringBuilder();
        for (at++; text.charAt(at) != '"'; at++) {
            char c = text.charAt(at);
            out.append(c == '\\' ? text.charAt(++at) : c);
        }
        at++;
        return out.toString();
    }

    Long number() {
        int start = at;
        while (Character.isDigit(text.charAt(at))) {
            at++;
        }
        return Long.valueOf(text.substring(start, at));
    }

    static String document() {
        StringBuilder out = new StringBuilder();
        for (int id = 0; id < 300; id++) {
            out.append(id == 0 ? '[' : ',').append("{\"id\":").append(id * 7919L);
            out.append(",\"title\":\"The \\\"").append(Integer.toHexString(id * 40503));
            out.append("\\\" affair\",\"ratings\":[").append(id % 5).append(',').append(id % 11);
            out.append("],\"author\":{\"born\":").append(1900 + id % 90).append("}}");
        }
        return out.append(']').toString();
    }

    public static void main(String[] args) {
        Harness.run(() -> new Json(document()).value().hashCode());
    }
}
