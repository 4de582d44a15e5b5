sealed interface Expression {
    data class Number(val value: Double) : Expression
    data class Variable(val name: String) : Expression
    data class Operation(val operator: Char, val left: Expression, val right: Expression) : Expression
}

class Parser(text: String) {
    private val tokens = ArrayDeque(Regex("""[\d.]+|\w+|\S""").findAll(text).map { it.value }.toList())

    fun sum(): Expression = chain("+-") { chain("*/", ::atom) }

    private inline fun chain(operators: String, operand: () -> Expression): Expression {
        var result = operand()
        while (tokens.firstOrNull()?.let { it in operators } == true) {
            result = Expression.Operation(tokens.removeFirst().single(), result, operand())
        }
        return result
    }

    private fun atom(): Expression = when (val token = tokens.removeFirst()) {
        "(" -> sum().also { check(tokens.removeFirstOrNull() == ")") { "a bracket is not closed" } }
        else -> token.toDoubleOrNull()?.let(Expression::Number) ?: Expression.Variable(token)
    }
}

fun Expression.valueIn(variables: Map<String, Double>): Double = when (this) {
    is Expression.Number -> value
    is Expression.Variable -> variables.getValue(name)
    is Expression.Operation -> {
        val (a, b) = listOf(left, right).map { it.valueIn(variables) }
        when (operator) {
            '+' -> a + b
            '-' -> a - b
            '*' -> a * b
            else -> a / b
        }
    }
}

fun main() {
    val variables = mutableMapOf<String, Double>()
    for ((name, formula) in generateSequence(::readlnOrNull).map { it.split("=", limit = 2) }) {
        variables[name.trim()] = Parser(formula).sum().valueIn(variables)
    }
    variables.toSortedMap().forEach { (name, value) -> println("$name = $value") }
}
