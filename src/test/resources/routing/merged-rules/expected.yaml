requests:
  shop.test/a/x: shop/a:http
  shop.test/a: shop/c:http
  shop.test/b: shop/b:http
  shop.test/b/c: shop/c:http
problems:
  shop/first: [PathTaken]
  shop/second: [PathTaken]
