import org.apache.spark.launcher.JavaModuleOptions;
import org.apache.spark.sql.SparkSession;

public class Job {
    public static void main(String[] args) {
        if (args[0].equals("options")) {
            System.out.println(JavaModuleOptions.defaultModuleOptions());
            return;
        }
        SparkSession spark = SparkSession.builder().master(args[0]).appName("orders").config("spark.ui.enabled", false)
            .config("spark.cores.max", 2).config("spark.scheduler.minRegisteredResourcesRatio", 1.0).config("spark.task.maxFailures", 1)
            .config("spark.sql.shuffle.partitions", 8).config("spark.sql.autoBroadcastJoinThreshold", -1).getOrCreate();
        spark.sql("select id, pmod(hash(id), 50000) customer, id % 1000 cents from range(0, 2000000, 1, 4)").write().parquet("file://" + System.getProperty("user.dir") + "/orders");
        spark.read().parquet("orders").createOrReplaceTempView("orders");
        spark.sql("""
            select region, count(distinct customer), sum(cents), max(name)
            from orders join (select id customer, id % 5 region, md5(string(id)) name from range(50000)) using (customer)
            group by region order by region""").show(false);
        System.out.println(spark.sparkContext().statusTracker().getExecutorInfos().length - 1 + " executors");
        spark.stop();
    }
}
