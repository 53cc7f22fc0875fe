import java.util.Locale;

/** Splits lines of comma-separated values, and formats them as an invoice. */
public class Invoices {
    static long render(String orders) {
        long checksum = 0;
        for (String order : orders.split("\n")) {
            String[] cells = order.split(",");
            String article = cells[0].strip().replace('_', ' ').toUpperCase(Locale.ROOT);
            int count = Integer.parseInt(cells[1]);
            double total = count * Double.parseDouble(cells[2]);
            String line = String.format(Locale.ROOT, "%-20s %4d %10.2f", article, count, total);
            checksum = checksum * 31 + String.join("|", line, cells[2]).hashCode();
        }
        return checksum;
    }

    public static void main(String[] args) {
        StringBuilder orders = new StringBuilder();
        for (int i = 1; i <= 200; i++) {
            orders.append(" brass_screw_" + i + " ," + i * 13 % 500 + "," + i % 40 + ".25\n");
        }
        String text = orders.toString();
        Harness.run(() -> render(text));
    }
}
