requests:
  www.shop.test/a/longer/path: shop/exact:http
  www.shop.test/b: "404"
  img.shop.test/a/longer/path: shop/wildcard:http
  a.b.shop.test/: shop/any:http
  192.0.2.1/: shop/any:http
problems: {}
