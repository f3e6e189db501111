import collections, decimal, difflib, hashlib, itertools, json, re, threading
from java.util import TreeMap

text = open('sources/invoke/Handles.java').read()
words = collections.Counter(re.findall(r'[A-Za-z]+', text * 20))
print json.dumps(sorted(words.items(), key=lambda (word, count): (-count, word))[:5]), hashlib.sha256(text).hexdigest()
print round(difflib.SequenceMatcher(None, text.split(), text.lower().split()).ratio(), 6)
print sum(1 for order in itertools.permutations(range(8)) if len(set(a + b for a, b in enumerate(order))) == 8)
decimal.getcontext().prec = 60
print decimal.Decimal(2).sqrt()

squares, lock = TreeMap(), threading.Lock()
def fill(start):
    for n in xrange(start, 20000, 4):
        with lock:
            squares.put(n, n * n)
threads = [threading.Thread(target=fill, args=(start,)) for start in range(4)]
map(threading.Thread.start, threads)
map(threading.Thread.join, threads)
print squares.size(), squares.lastEntry()
