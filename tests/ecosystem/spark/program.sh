# shellcheck shell=bash
# A Spark standalone cluster: a master, two workers and their executors run a SQL job with a shuffle.
prepare() {
  fetch org.apache.spark:spark-sql_2.13:4.3.0
  compile
  ln -s lib jars
  touch RELEASE
}

run() {
  export SPARK_HOME=$HERE SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 SPARK_SCALA_VERSION=2.13 SPARK_LOCAL_DIRS=$PWD
  local port worker options
  port=$(free_port)
  read -ra options <<<"$(launch Job options)"
  touch master.log
  launch "${options[@]}" org.apache.spark.deploy.master.Master --host 127.0.0.1 --port "$port" --webui-port 0 &>master.log &
  await 1 master.log 'New state: ALIVE'
  for worker in 1 2; do
    launch "${options[@]}" org.apache.spark.deploy.worker.Worker --host 127.0.0.1 --webui-port 0 --cores 1 --memory 1g \
      --work-dir "$PWD/worker$worker" "spark://127.0.0.1:$port" &>"worker$worker.log" &
  done
  timed cluster await 2 master.log 'Registering worker'
  timed job launch "${options[@]}" Job "spark://127.0.0.1:$port"
}
