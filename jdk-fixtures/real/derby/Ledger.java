import java.sql.*;

/** Fills, changes and queries the database that its argument names. */
public class Ledger {
    public static void main(String[] args) throws SQLException {
        try (Connection connection = DriverManager.getConnection(args[0]); Statement sql = connection.createStatement()) {
            connection.setAutoCommit(false);
            sql.execute("CREATE TABLE entry (id INT PRIMARY KEY, account VARCHAR(20), amount BIGINT)");
            sql.execute("CREATE INDEX by_account ON entry (account)");
            try (PreparedStatement insert = connection.prepareStatement("INSERT INTO entry VALUES (?, ?, ?)")) {
                for (int id = 0; id < 50_000; id++) {
                    insert.setInt(1, id);
                    insert.setString(2, "account " + id * 31 % 17);
                    insert.setLong(3, id * 7919L % 10007);
                    insert.executeUpdate();
                }
            }
            connection.commit();
            System.out.println(sql.executeUpdate("DELETE FROM entry WHERE amount < 2000"));
            connection.rollback();
            try {
                sql.execute("INSERT INTO entry VALUES (1, 'again', 0)");
            } catch (SQLException duplicate) {
                System.out.println("refused: " + duplicate.getErrorCode());
            }
            ResultSet rows = sql.executeQuery("SELECT a.account, COUNT(*), SUM(b.amount) FROM entry a "
                    + "JOIN entry b ON b.id = a.amount GROUP BY a.account ORDER BY 1");
            while (rows.next()) {
                System.out.println(rows.getString(1) + " " + rows.getInt(2) + " " + rows.getLong(3));
            }
            connection.commit();
        }
    }
}
