requests:
  shop.test/: shop/a:http
  shop.test/name: shop/a:admin
  shop.test/number: shop/a:admin
  shop.test/no-port: "503"
  shop.test/no-service: "503"
  shop.test/outside: "503"
  shop.test/regex/x: shop/a:http
problems:
  shop/web: [ExternalNameNotAllowed, InvalidPath, PortNotFound, ServiceNotFound]
