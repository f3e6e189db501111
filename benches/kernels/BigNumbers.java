import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/** Arbitrary-precision arithmetic: a factorial, and compound interest. */
public class BigNumbers {
    public static void main(String[] args) {
        BigInteger factorial = BigInteger.ONE;
        for (int i = 2; i <= 6000; i++) {
            factorial = factorial.multiply(BigInteger.valueOf(i));
        }
        BigDecimal balance = new BigDecimal("1000.00");
        BigDecimal rate = new BigDecimal("1.0001234567");
        for (int day = 0; day < 70_000; day++) {
            balance = balance.multiply(rate).setScale(12, RoundingMode.HALF_EVEN);
        }
        System.out.println(factorial.toString().hashCode() + " " + balance);
    }
}
