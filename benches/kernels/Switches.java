/** A tokenizer's state machine, with bit twiddling. */
public class Switches {
    enum State { SPACE, WORD, NUMBER, QUOTED }

    static State next(State state, char c) {
        if (state == State.QUOTED) {
            return c == '"' ? State.SPACE : state;
        }
        return switch (c) {
            case ' ', ',', '\n', '{', '}', ':' -> State.SPACE;
            case '"' -> State.QUOTED;
            case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> state == State.WORD ? state : State.NUMBER;
            default -> State.WORD;
        };
    }

    public static void main(String[] args) {
        char[] text = "{name: \"La Palma 7\", lot42: 1250, notes: {plum: true, score: 91}}\n".repeat(100).toCharArray();
        long hash = 0;
        State state = State.SPACE;
        for (int round = 0; round < 1000; round++) {
            for (char c : text) {
                state = next(state, c);
                switch (state) {
                    case WORD -> hash = (hash ^ c) * 0x100000001b3L;
                    case NUMBER -> hash += c - '0';
                    case QUOTED -> hash ^= hash << 13 | c;
                    default -> hash ^= hash >>> 7;
                }
            }
        }
        System.out.println(hash);
    }
}
