import kotlinx.coroutines.*

sealed interface Shape
data class Square(val side: Int) : Shape
data class Strip(val length: Int) : Shape

fun area(shape: Shape) = when (shape) {
    is Square -> shape.side * shape.side
    is Strip -> shape.length
}

fun main() = runBlocking {
    val shapes = generateSequence(1) { it + 1 }.map { if (it % 3 == 0) Square(it) else Strip(it) }.take(3000).toList()
    println(shapes.chunked(100).map { async(Dispatchers.Default) { it.sumOf { shape -> area(shape).toLong() } } }.awaitAll().sum())
}
