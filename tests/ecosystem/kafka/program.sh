# shellcheck shell=bash
# A Kafka broker serves a producer and a consumer.
prepare() { fetch org.apache.kafka:kafka_2.13:4.4.0 org.slf4j:slf4j-simple:1.7.36 && compile; }

run() {
  local port control
  port=$(free_port) control=$(free_port)
  cat >server.properties <<END
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$control
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$control
log.dirs=$PWD/logs
num.partitions=4
offsets.topic.replication.factor=1
offsets.topic.num.partitions=2
group.initial.rebalance.delay.ms=0
END
  launch kafka.tools.StorageTool format --cluster-id AAAAAAAAAAAAAAAAAAAABw --config server.properties >&2
  touch broker.log
  launch -Xmx1g kafka.Kafka server.properties &>broker.log &
  timed broker await 1 broker.log 'Kafka Server started'
  timed clients launch Clients "127.0.0.1:$port"
}
