function queens(n, row, columns) {
    if (row == n) return 1;
    var count = 0;
    for (var c = 0; c < n; c++) {
        if (columns.every(function (d, r) { return d != c && Math.abs(d - c) != row - r; })) {
            count += queens(n, row + 1, columns.concat([c]));
        }
    }
    return count;
}
print(queens(9, 0, []));

var counts = {};
for (var i = 0; i < 200000; i++) {
    var word = (i * 7919 % 10007).toString(36).replace(/[aeiou]/g, function (vowel) { return vowel.toUpperCase(); });
    counts[word] = (counts[word] || 0) + 1;
}
print(JSON.stringify(Object.keys(JSON.parse(JSON.stringify(counts))).sort().slice(-8)));

var sum = 0;
for (var i = 0; i < 300; i++) sum += new Function("x", "return x * " + i)(2);
print(sum);

var list = new java.util.ArrayList(["pear", "fig", "apple"]);
list.sort(new java.util.Comparator({ compare: function (a, b) { return String(a).length - String(b).length; } }));
print(list);
try { list.get(5); } catch (e) { print(e.javaException); }
