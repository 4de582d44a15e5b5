// Makes up a text, then indexes, searches and serializes it.
var seed = 42;
function random(limit) {
  seed = (seed * 16807) % 2147483647;
  return seed % limit;
}

var syllables = "ka lo mi ren tu sha vin o pel dra".split(" ");
function word() {
  var text = "";
  for (var n = 1 + random(4); n > 0; n--) text += syllables[random(syllables.length)];
  return text;
}

var lines = [];
for (var i = 0; i < 6000; i++) {
  var words = [];
  for (var j = 0; j < 10; j++) words.push(word());
  lines.push(words.join(" ") + ".");
}

var index = {};
lines.forEach(function (line, number) {
  line.match(/[a-z]+/g).forEach(function (found) {
    (index[found] = index[found] || []).push(number);
  });
});
var ranked = Object.keys(index).sort(function (a, b) {
  return index[b].length - index[a].length || (a < b ? -1 : 1);
});

function distance(a, b) {
  var row = [];
  for (var j = 0; j <= b.length; j++) row[j] = j;
  for (var i = 1; i <= a.length; i++) {
    var next = [i];
    for (j = 1; j <= b.length; j++) {
      next[j] = Math.min(row[j] + 1, next[j - 1] + 1, row[j - 1] + (a.charAt(i - 1) === b.charAt(j - 1) ? 0 : 1));
    }
    row = next;
  }
  return row[b.length];
}

print(ranked.length + " words, most often " + ranked.slice(0, 5));
print("near shavinlo: " + ranked.filter(function (other) { return distance("shavinlo", other) <= 2; }).length);
print(JSON.stringify(JSON.parse(JSON.stringify(index))).length + " characters of JSON");
