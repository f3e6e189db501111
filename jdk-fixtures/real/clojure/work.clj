(require '[clojure.string :as string])

(defprotocol Shape (area [shape]))
(defrecord Square [side] Shape (area [_] (* side side)))
(defmulti kind #(mod % 3))
(defmethod kind 0 [_] :fizz)
(defmethod kind :default [_] :plain)
(defmacro unless [test & body] `(when-not ~test ~@body))

(def primes (remove (fn [n] (some #(zero? (mod n %)) (take-while #(<= (* % %) n) (iterate inc 2)))) (iterate inc 2)))
(println (nth primes 10000) (reduce + (map (comp area ->Square) (range 300000))))
(println (into (sorted-map) (frequencies (map kind (range 300000)))))
(unless false (println (string/upper-case (str (reduce *' (range 1 30))))))

(let [accounts (vec (repeatedly 10 #(ref 100)))
      move (fn [n] (dosync (alter (accounts (mod n 10)) dec) (alter (accounts (mod (* n n) 10)) inc)))]
  (run! deref (doall (for [_ (range 4)] (future (run! move (range 5000))))))
  (println (map deref accounts)))
(println (reduce + (for [n (range 200)] (eval `(let [x# ~n] (* x# x#))))))
(shutdown-agents)
