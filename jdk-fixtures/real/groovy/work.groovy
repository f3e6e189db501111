import groovy.json.JsonOutput
import groovy.transform.*
import groovy.xml.MarkupBuilder

@Canonical class Person { String name; int age }
trait Greets { String greet() { "hello from $name" } }
class Host implements Greets { String name = 'host' }
class Echo { def methodMissing(String name, arguments) { "$name(${arguments.join(', ')})" } }

@CompileStatic long collatz(long n) { long steps = 0; while (n != 1) { n = n % 2 == 0 ? n >> 1 : 3 * n + 1; steps++ }; steps }

def people = (1..50000).collect { new Person("p${it * 7919 % 10007}", it % 90) }
println people.groupBy { it.age.intdiv(10) }.collectEntries { decade, group -> [decade, group*.age.sum()] }
println JsonOutput.toJson(people.toSorted { a, b -> a.name <=> b.name ?: a.age <=> b.age }.take(3)*.toString())
println((1..100000).max { collatz(it) })
println new Host().greet() + ' ' + new Echo().anything(1, 'two')
Integer.metaClass.squared = { -> delegate * delegate }
println((1..20).collect { new GroovyShell().evaluate("${it}.squared() + 1") })
new MarkupBuilder().people { people.take(2).each { person(age: it.age, it.name) } }
