import scala.concurrent.*, duration.*, ExecutionContext.Implicits.global

enum Term:
  case Number(value: BigInt)
  case Sum(left: Term, right: Term)

trait Measure[T]:
  extension (value: T) def size: BigInt

given Measure[Term] with
  extension (term: Term) def size: BigInt = term match
    case Term.Number(value) => value
    case Term.Sum(left, right) => left.size + right.size

lazy val numbers: LazyList[BigInt] = BigInt(1) #:: numbers.scanLeft(BigInt(1))(_ + _)

@main def report() =
  val terms = numbers.take(200).map(Term.Number(_): Term).grouped(20).map(_.reduce(Term.Sum(_, _))).toList
  println(Await.result(Future.traverse(terms)(term => Future(term.size)), 1.minute).sum)
