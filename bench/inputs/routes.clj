;; Shortest routes through a made-up road map, with persistent collections, protocols and multimethods.
(require '[clojure.string :as string] '[clojure.set :as sets])

(defprotocol Road (minutes [road]))
(defrecord Street [to length] Road (minutes [_] (* 3 length)))
(defrecord Highway [to length] Road (minutes [_] (inc length)))

(def towns 20000)

(defn roads-from [town]
  (for [n (range 1 5)]
    ((if (zero? (mod (+ town n) 5)) ->Highway ->Street)
     (mod (+ (* town (+ n 2)) (* n n 37)) towns)
     (inc (mod (* town n 7919) 23)))))

(def road-map (into {} (map (juxt identity (comp vec roads-from))) (range towns)))

(defn travel-times [start]
  (loop [queue (sorted-set [0 start]) done {}]
    (if-let [[time town :as entry] (first queue)]
      (if (done town)
        (recur (disj queue entry) done)
        (recur (into (disj queue entry) (for [road (road-map town)] [(+ time (minutes road)) (:to road)]))
               (assoc done town time)))
      done)))

(defmulti describe first)
(defmethod describe :hours [[_ times]]
  (string/join ", " (for [[hour n] (sort (frequencies (map #(quot % 60) (vals times))))] (str hour "h: " n))))
(defmethod describe :near [[_ & all]]
  (count (apply sets/intersection (for [times all] (set (keep (fn [[town t]] (when (< t 120) town)) times))))))

(let [all (mapv travel-times [0 4321])]
  (doseq [times all] (println (describe [:hours times])))
  (println (describe (cons :near all)) "towns are near both"))
