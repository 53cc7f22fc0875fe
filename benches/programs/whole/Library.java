import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/** Lends books in an H2 database in memory, and asks who reads what. */
public final class Library {
    private static final int BOOKS = 20_000;

    static void lend(Connection database, Random random) throws SQLException {
        try (PreparedStatement loan = database.prepareStatement("insert into loan(book, reader, days) values (?, ?, ?)");
                PreparedStatement count = database.prepareStatement("update book set loans = loans + 1 where id = ?")) {
            for (int i = 0; i < 5000; i++) {
                int book = 1 + random.nextInt(BOOKS);
                loan.setInt(1, book);
                loan.setString(2, "reader " + random.nextInt(3000));
                loan.setInt(3, random.nextInt(60));
                loan.executeUpdate();
                count.setInt(1, book);
                count.executeUpdate();
            }
        }
        database.commit();
    }

    static long report(Statement statement) throws SQLException {
        long checksum = 0;
        try (ResultSet rows = statement.executeQuery("select shelf, count(distinct reader), sum(days), max(loans)"
                + " from loan join book on book = book.id where days > 30 group by shelf order by shelf")) {
            while (rows.next()) {
                checksum = checksum * 31 + rows.getLong(2) + rows.getLong(3) + rows.getLong(4);
            }
        }
        return checksum;
    }

    public static void main(String[] arguments) throws SQLException {
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:");
                Statement statement = database.createStatement()) {
            statement.execute("create table book(id int primary key, shelf int, loans int)"
                    + " as select x, mod(x, 97), 0 from system_range(1, " + BOOKS + ")");
            statement.execute("create table loan(book int references book, reader varchar, days int)");
            database.setAutoCommit(false);
            Random random = new Random(1);
            long checksum = 0;
            for (int month = 0; month < 24; month++) {
                lend(database, random);
                checksum += report(statement);
            }
            System.out.println(checksum);
        }
    }
}
