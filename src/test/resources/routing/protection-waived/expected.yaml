requests:
  shop.test/admin: shop/a:http
problems:
  shop/admin: [ProtectionWaived]
  shop/open: [NoEffect]
