requests:
  shop.test/a: shop/a:http
  shop.test/x: team/sorry:http
  unknown.test/: team/sorry:http
  shop.test/broken: "503"
problems:
  shop/web: [ServiceNotFound]
