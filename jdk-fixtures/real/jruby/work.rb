# Redefines methods and constants while the code that uses them is hot.
class Account
  RATE = 1
  def fee(amount) amount % 7 end
  def total(count) (1..count).inject(0) { |sum, amount| sum + fee(amount) * RATE } end
end

account = Account.new
6.times do |round|
  puts account.total(200_000)
  Account.class_eval "remove_method :fee; def fee(amount) amount % #{round + 11} end"
  Account.send(:remove_const, :RATE)
  Account.const_set(:RATE, round + 2)
end

def step(value) value + 1 end
value = 0
600_000.times do |round|
  value = step(value)
  define_singleton_method(:step) { |given| given + round / 100_000 } if round % 100_000 == 99_999
end
puts value

module Waived; def fee(amount) 0 end end
Account.prepend(Waived)
puts account.total(200_000)
