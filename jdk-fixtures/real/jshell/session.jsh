record Point(int x, int y) {}
sealed interface Shape {}
long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
var points = IntStream.range(0, 1000).mapToObj(i -> new Point(i % 7, i * i % 11)).toList();
System.out.println(points.stream().collect(Collectors.groupingBy(Point::x, TreeMap::new, Collectors.summingInt(Point::y))));
System.out.println(fibonacci(27));
long fibonacci(int n) { return -n; }
System.out.println(fibonacci(27));
int twice(int n) { return later(n) * 2; }
int later(int n) { return n + 1; }
System.out.println(twice(20));
int wrong = "text";
try { points.get(1000); } catch (IndexOutOfBoundsException e) { System.out.println(e); }
/methods
/exit
