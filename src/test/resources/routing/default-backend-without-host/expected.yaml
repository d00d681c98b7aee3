requests:
  unknown.test/x: team/fallback:http
  shop.test/a: shop/a:http
  shop.test/x: "404"
problems: {}
