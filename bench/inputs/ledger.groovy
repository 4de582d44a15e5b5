// Bookkeeping over made-up entries, with closures, traits, AST transformations and dynamic dispatch.
import groovy.transform.Canonical

trait Taxed {
    BigDecimal getTax() { (amount * (kind == 'food' ? 0.07 : 0.19)).round(2) }
}

@Canonical
class Entry implements Taxed {
    String account
    String kind
    int month
    BigDecimal amount
}

def random = new Random(7)
def kinds = ['food', 'rent', 'travel', 'books', 'tools']
def lines = (1..20000).collect {
    "account-${random.nextInt(40)};${kinds[random.nextInt(5)]};${1 + random.nextInt(12)};${random.nextInt(50000) / 100}"
}
def entries = lines.collect { line ->
    def (account, kind, month, amount) = line.tokenize(';')
    new Entry(account, kind, month as int, amount as BigDecimal)
}

entries.groupBy { it.kind }.sort().each { kind, group ->
    println "${kind.padRight(8)} ${group.size()} entries, ${group*.amount.sum()} with ${group.sum { it.tax }} tax"
}
def totals = entries.inject([:].withDefault { 0 }) { sums, entry -> sums[entry.account] += entry.amount; sums }
println totals.sort { -it.value }.take(3)
println entries.findAll { it.account =~ /-\d$/ && it.month in 4..6 }.countBy { it.month }.sort()
