import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;

/** Binomial coefficients, a modular power and the schedule of a loan. */
public class BigNumbers {
    static BigInteger choose(int n, int k) {
        BigInteger ways = BigInteger.ONE;
        for (int i = 1; i <= k; i++) {
            ways = ways.multiply(BigInteger.valueOf(n - k + i)).divide(BigInteger.valueOf(i));
        }
        return ways;
    }

    static BigDecimal interestPaid(BigDecimal debt, BigDecimal yearlyRate, int months) {
        BigDecimal rate = yearlyRate.divide(BigDecimal.valueOf(12), MathContext.DECIMAL128);
        BigDecimal growth = BigDecimal.ONE.add(rate).pow(months, MathContext.DECIMAL128);
        BigDecimal payment = debt.multiply(rate).multiply(growth)
                .divide(growth.subtract(BigDecimal.ONE), 2, RoundingMode.HALF_EVEN);
        BigDecimal total = BigDecimal.ZERO;
        for (int month = 0; month < months; month++) {
            BigDecimal interest = debt.multiply(rate).setScale(2, RoundingMode.HALF_EVEN);
            debt = debt.add(interest).subtract(payment);
            total = total.add(interest);
        }
        return total;
    }

    static long compute() {
        BigInteger ways = choose(1200, 600);
        BigInteger prime = BigInteger.ONE.shiftLeft(521).subtract(BigInteger.ONE);
        BigDecimal interest = interestPaid(new BigDecimal("325000"), new BigDecimal("0.0415"), 360);
        return (ways.modPow(prime.shiftRight(2), prime) + " " + ways + " " + interest).hashCode();
    }

    public static void main(String[] args) {
        Harness.run(BigNumbers::compute);
    }
}
