requests:
  shop.test/a: shop/a:http
  shop.test/x: shop/fallback:http
  unknown.test/: shop/fallback:http
problems: {}
