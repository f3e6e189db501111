/** Gravity between a few bodies, and the Mandelbrot set. */
public class FloatingPoint {
    static final class Body {
        double x, y, vx, vy, mass;
    }

    static void advance(Body[] bodies, double step) {
        for (Body body : bodies) {
            for (Body other : bodies) {
                double dx = other.x - body.x;
                double dy = other.y - body.y;
                double squared = dx * dx + dy * dy + 0.01;
                double pull = step * other.mass / (squared * Math.sqrt(squared));
                body.vx += dx * pull;
                body.vy += dy * pull;
            }
        }
        for (Body body : bodies) {
            body.x += step * body.vx;
            body.y += step * body.vy;
        }
    }

    static int escapeTime(float re, float im) {
        float x = 0;
        float y = 0;
        int steps = 0;
        while (steps < 200 && x * x + y * y <= 4) {
            float next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
            steps++;
        }
        return steps;
    }

    public static void main(String[] args) {
        Body[] bodies = new Body[8];
        for (int i = 0; i < bodies.length; i++) {
            bodies[i] = new Body();
            bodies[i].x = i;
            bodies[i].y = i * i % 5;
            bodies[i].mass = 1 + i;
        }
        for (int i = 0; i < 60_000; i++) {
            advance(bodies, 0.001);
        }
        long steps = 0;
        for (int row = 0; row < 500; row++) {
            for (int column = 0; column < 500; column++) {
                steps += escapeTime(column / 200f - 2, row / 200f - 1.25f);
            }
        }
        System.out.println(bodies[0].x + " " + steps);
    }
}
