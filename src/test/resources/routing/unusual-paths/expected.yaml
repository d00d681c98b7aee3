requests:
  shop.test/a;b=$c,'d'/x: shop/b:http
  shop.test/a: shop/a:http
  shop.test/caf%c3%a9: shop/b:http
  shop.test/%7Euser/a%20b: shop/b:http
problems: {}
