require 'digest'
require 'json'
require 'yaml'

Point = Struct.new(:x, :y) { def +(other) = Point.new(x + other.x, y + other.y) }
puts (1..300_000).reduce(Point.new(0, 0)) { |sum, i| sum + Point.new(i % 7, i % 11) }.to_a.inspect

words = (1..20_000).map { |i| "w#{i * i % 97}" }.tally
puts Digest::SHA256.hexdigest(JSON.generate(YAML.load(words.to_yaml).sort))

squares = Fiber.new { 1.step { |i| Fiber.yield i * i } }
puts Array.new(1000) { squares.resume }.sum
puts 4.times.map { |i| Thread.new { (1..50_000).sum { _1 ^ i } } }.map(&:value).inspect

class Point
  def +(_other) = :redefined
end
puts Point.new(1, 2) + 3
File.write('note', 'text')
puts File.stat('note').size, `cat note`, java.util.TreeMap.new({ 'b' => 1, 'a' => 2 }).first_key
