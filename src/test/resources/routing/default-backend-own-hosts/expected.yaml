requests:
  first.test/a: shop/a:http
  first.test/x: shop/fallback:http
  bare.test/x: shop/fallback:http
  second.test/x: "404"
  unknown.test/: "404"
problems: {}
