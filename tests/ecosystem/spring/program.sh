# shellcheck shell=bash
# Spring Boot on Tomcat, with TLS and H2, under load.
prepare() {
  fetch org.springframework.boot:spring-boot-starter-{web,jdbc}:3.5.6 com.h2database:h2:2.3.232
  compile
  "$JDK/bin/keytool" -genkeypair -keyalg EC -dname CN=localhost -ext san=ip:127.0.0.1 -validity 36500 \
    -keystore keys.p12 -storepass for-tests
  "$JDK/bin/keytool" -exportcert -alias mykey -keystore keys.p12 -storepass for-tests |
    "$JDK/bin/keytool" -importcert -noprompt -keystore trusted.p12 -storepass for-tests
}

run() {
  launch -Djava.io.tmpdir=. -Djavax.net.ssl.trustStore="$HERE/trusted.p12" -Djavax.net.ssl.trustStorePassword=for-tests shop.Shop \
    --server.address=127.0.0.1 --server.port=0 --server.ssl.key-store="$HERE/keys.p12" \
    --server.ssl.key-store-password=for-tests --spring.main.banner-mode=off --logging.level.root=error
}
