sealed trait Term
case class Number(value: BigInt) extends Term
case class Name(text: String) extends Term
case class Sum(terms: Term*) extends Term
case class Product(left: Term, right: Term) extends Term

trait Monoid[A] { def zero: A; def add(a: A, b: A): A }

object Terms {
  implicit val integers: Monoid[BigInt] = new Monoid[BigInt] { def zero = 0; def add(a: BigInt, b: BigInt) = a + b }

  def total[A: Monoid](items: Seq[A]): A = items.foldLeft(implicitly[Monoid[A]].zero)(implicitly[Monoid[A]].add)

  def evaluate(term: Term, names: Map[String, BigInt]): Option[BigInt] = term match {
    case Number(value) => Some(value)
    case Name(text) => names.get(text)
    case Sum(terms @ _*) => Some(total(terms.flatMap(evaluate(_, names))))
    case Product(left, right) => for (a <- evaluate(left, names); b <- evaluate(right, names)) yield a * b
  }

  lazy val fibonacci: Stream[BigInt] = BigInt(0) #:: fibonacci.scanLeft(BigInt(1))(_ + _)
}
