// compare:
// run: -XX:MethodArea=jdk7
// expect: folded: true
// expect: joined: false
// expect: interned first: true true
// expect: literal first: false true
// expect: precedence: false
// run: -XX:MethodArea=jdk6
// expect: folded: true
// expect: joined: false
// expect: interned first: false true
// expect: literal first: false true
// expect: precedence: false
public class InternIdentity {
    public static void main(String[] args) {
        String half = "a";
        Lab.exact("folded", "a" + "b" == "ab");
        Lab.exact("joined", half + "b" == "ab");

        String early = half + "-early";
        String interned = early.intern();
        Lab.exact("interned first", (early == "a-early") + " " + (interned == "a-early"));

        String literal = "a-late";
        String late = half + "-late";
        Lab.exact("literal first", (late.intern() == late) + " " + (late.intern() == literal));
        Lab.exact("precedence", "label " + half == "a");
    }
}
