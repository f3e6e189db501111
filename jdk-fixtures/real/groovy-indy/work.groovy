// Redefines methods while the code that calls them through invokedynamic is hot.
class Account {
    def fee(amount) { amount % 7 }
}

def total(account, count) {
    def sum = 0
    for (amount in 1..count) sum += account.fee(amount)
    sum
}

5.times { round ->
    println total(new Account(), 300000)
    GroovySystem.metaClassRegistry.removeMetaClass(Account)
    Account.metaClass.fee = { amount -> amount % (round + 11) }
}

def account = new Account(), sum = 0
for (round in 1..600000) {
    sum += account.fee(round)
    if (round % 200000 == 0) account.metaClass.fee = { amount -> round.intdiv(200000) }
}
println sum
