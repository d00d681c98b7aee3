requests:
  shop.test/plain: shop/a:http
  shop.test/plain/x: shop/a:http
  shop.test/plainer: "404"
  shop.test/tree/: shop/b:http
  shop.test/tree/leaf: shop/b:http
  shop.test/tree: "404"
  shop.test/both: shop/c:http
  shop.test/both/x: shop/c:http
  star.test/: shop/a:http
  star.test/x: shop/a:http
  empty.test/x: shop/a:http
problems: {}
