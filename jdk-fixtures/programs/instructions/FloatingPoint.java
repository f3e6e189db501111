package instructions;

import static support.Show.show;

public class FloatingPoint {
    static final double[] VALUES = {0.0, -0.0, 1, -1.5, 0.1, 3, 1e10, -1e19, 2147483647.5, 1e308, 1e-45, Double.MIN_VALUE,
        Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};

    public static void main(String[] args) {
        for (double a : VALUES) {
            float x = (float) a;
            show("convert", a, x, -a, -x, (int) a, (long) a, (int) x, (long) x, (double) x, (int) (char) a, (byte) a);
            show("round", Math.round(a), Math.round(x), Math.rint(a), Math.floor(a), Math.ceil(a), Math.sqrt(a), Math.abs(a));
            // Math's versions of these may differ in the last place.
            show("strict", StrictMath.sin(a), StrictMath.log(a), StrictMath.exp(a), StrictMath.pow(a, 0.3), StrictMath.atan2(a, 2));
            for (double b : VALUES) {
                float y = (float) b;
                show("double", a + b, a - b, a * b, a / b, a % b, a < b, a > b, !(a <= b), a == b, Math.min(a, b));
                show("float", x + y, x - y, x * y, x / y, x % y, x < y, x >= y, x != y, Math.max(x, y));
            }
        }
        // These lie very near multiples of a right angle, so reducing them takes many digits of pi.
        for (double angle : new double[] {0x1.81ae0dffa3b33p959, 0x1.604759040fb6fp68, 0x1.6ac5b262ca1ffp849}) {
            double sine = StrictMath.sin(angle), cosine = StrictMath.cos(angle), tangent = StrictMath.tan(angle);
            show("huge angle", Math.abs(Math.sin(angle) - sine) <= Math.ulp(sine), Math.abs(Math.cos(angle) - cosine) <= Math.ulp(cosine),
                    Math.abs(Math.tan(angle) - tangent) <= Math.ulp(tangent));
        }
        int inexact = 0;
        for (double base = 1e-4; base < 10; base += 1e-3) {
            inexact += Math.pow(base, 2) == base * base && Math.pow(base, 0.5) == Math.sqrt(base) ? 0 : 1;
        }
        show("squares and roots", inexact);
        show("fused", Math.fma(0.1, 10, -1), Math.fma(0.1f, 10, -1));
        show("bits", Double.doubleToRawLongBits(-0.0), Float.floatToRawIntBits(Float.intBitsToFloat(0x7fc00123)));
    }
}
