import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;

/** Math's sine, cosine and tangent at the doubles that lie nearest to multiples of a right angle. */
public class Reduction {
    static final MathContext PRECISE = new MathContext(420);

    static BigDecimal arctanOfInverse(int n) {
        BigDecimal sum = BigDecimal.ZERO, power = BigDecimal.ONE.divide(BigDecimal.valueOf(n), PRECISE);
        for (int k = 1; power.precision() - power.scale() > -425; k += 2) {
            sum = sum.add(power.divide(BigDecimal.valueOf(k), PRECISE));
            power = power.divide(BigDecimal.valueOf(-n * n), PRECISE);
        }
        return sum;
    }

    static int checked, wrong;

    /** The specification allows one ulp from the exact result, so one from the rounded one. */
    static void expect(String name, double angle, double actual, double magnitude) {
        checked++;
        if (Math.abs(Math.abs(actual) - magnitude) > Math.ulp(magnitude)) {
            wrong++;
            System.out.println(name + " " + Double.toHexString(angle) + " " + actual);
        }
    }

    public static void main(String[] arguments) {
        BigDecimal halfPi = arctanOfInverse(5).multiply(BigDecimal.valueOf(8))
                .subtract(arctanOfInverse(239).multiply(BigDecimal.valueOf(2)));
        for (int exponent = -40; exponent <= 970; exponent += exponent < 60 ? 1 : 37) {
            // The convergents of unit / halfPi give the significands that come nearest.
            BigDecimal unit = new BigDecimal(Math.scalb(1.0, exponent)), rest = unit.divide(halfPi, PRECISE);
            BigInteger significand = BigInteger.ZERO, before = BigInteger.ONE;
            while (true) {
                BigInteger whole = rest.toBigInteger(), next = whole.multiply(significand).add(before);
                if (next.bitLength() > 53) break;
                before = significand;
                significand = next;
                rest = BigDecimal.ONE.divide(rest.subtract(new BigDecimal(whole)), PRECISE);
            }
            double angle = Math.scalb(significand.doubleValue(), exponent);
            BigDecimal exact = new BigDecimal(angle);
            BigDecimal quadrants = exact.divide(halfPi, PRECISE).setScale(0, java.math.RoundingMode.HALF_UP);
            // So small a distance is its own sine and tangent.
            BigDecimal distance = exact.subtract(quadrants.multiply(halfPi)).abs();
            if (distance.doubleValue() > 1e-10 || distance.signum() == 0) continue;
            if (quadrants.toBigInteger().testBit(0)) {
                expect("cos", angle, Math.cos(angle), distance.doubleValue());
                expect("tan", angle, Math.tan(angle), BigDecimal.ONE.divide(distance, PRECISE).doubleValue());
            } else {
                expect("sin", angle, Math.sin(angle), distance.doubleValue());
                expect("tan", angle, Math.tan(angle), distance.doubleValue());
            }
        }
        System.out.println((checked > 200) + " " + wrong);
    }
}
