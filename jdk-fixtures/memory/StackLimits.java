// compare: -Xss136k -Xlog:disable
// compare: -Xss100k
public class StackLimits {
    public static void main(String[] args) throws Exception {
        Thread impossible = new Thread(null, () -> {}, "impossible", 1L << 50);
        Lab.exact("an impossible stack", Lab.thrownBy(impossible::start));
        Lab.exact("its state", impossible.getState());
        Thread next = new Thread(() -> Lab.exact("the next thread", "runs"));
        next.start();
        next.join();
    }
}
